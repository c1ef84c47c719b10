import csv

import pytest
from PIL import Image

from tmatui.study.scores import total
from tmatui.study.tma.maps import with_case


@pytest.fixture
def lines(until, screen_text):
    """Waits for every score, and gives the words of each line of the table by its first word."""

    async def lines(pilot):
        tables = pilot.app.screen
        await until(lambda: all(map(tables.scores.is_fresh, tables.study.images())))
        await pilot.pause()
        table = screen_text(pilot.app).partition("─")[0].splitlines()[1:]
        return {words[0]: words[1:] for line in table if (words := line.split())}

    return lines


async def test_rows_total_na_and_what_the_percentage_is_over(study, cores, open_app, lines, screen_text):
    Image.new("RGB", (200, 200), "white").save(cores / "[red]glass.png")
    study.add(cores / "[red]glass.png", radius=8)
    async with open_app(study, start="tables") as pilot:
        shown, rows = await lines(pilot), study.scores()
        for row in (*rows[:3], total(rows)):
            assert shown[row.image][:5] == [str(row.nuclei), "NA", "NA", str(row.stained), f"{row.percent_stained:.1f}"]
        assert shown["[red]glass.png"][0] == "0" and shown["[red]glass.png"][4] == "NA"
        pilot.app.screen.table.select("a.png")
        await pilot.pause()
        assert "of all nuclei" in screen_text(pilot.app)


async def test_sorts_by_keys_and_by_mouse_and_opens_the_image(study, open_app, press, lines, screen_text):
    study.exclude("a.png", "folded")
    async with open_app(study, start="tables") as pilot:
        await lines(pilot)
        await pilot.click(offset=(screen_text(pilot.app).splitlines()[1].index("%"), 1))
        assert list(await lines(pilot))[1:4] == ["b.png", "c.png", "a.png"]
        await press(pilot, "space")
        assert list(await lines(pilot))[1:4] == ["c.png", "b.png", "a.png"]
        await press(pilot, "left")
        assert "↓stained" in screen_text(pilot.app)
        await press(pilot, "down", "enter")
        assert (pilot.app.screen.name, pilot.app.screen.image.name) == ("viewer", "c.png")


async def test_sign_off_by_eye_and_exclusion(study, open_app, press, lines, screen_text):
    async with open_app(study, start="tables") as pilot:
        await lines(pilot)
        await press(pilot, "s")
        assert study.score("a.png").signed_off and "Signed off by ann" in screen_text(pilot.app)
        await press(pilot, "s", "y", *"250", "enter")
        assert "not a percentage" in screen_text(pilot.app)
        await press(pilot, "backspace", "enter")
        assert "25" in (await lines(pilot))["a.png"] and not study.score("a.png").signed_off
        await press(pilot, "x", "enter")
        assert not study.layout().image("a.png").excluded
        await press(pilot, *"qu", "enter")
        assert (await lines(pilot))["a.png"][0] == "NA" and "excluded: qu" in screen_text(pilot.app)
        await press(pilot, "u")
        assert (await lines(pilot))["a.png"][0] != "NA"


async def test_by_case_with_a_cutoff_and_its_export(
    study, open_app, press, lines, until, tmp_path, monkeypatch, screen_text
):
    images = study.layout().images.values()
    study.commit("cases", [with_case(image, case) for image, case in zip(images, ["007", "b", "007"], strict=True)])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.csv").write_text("mine")
    async with open_app(study, start="tables") as pilot:
        await press(pilot, "c", "k", *"90", "enter")
        shown = await lines(pilot)
        assert shown["007"][0] == "2/2" and "below" in shown["007"]
        await press(pilot, "e", *"x.csv", "enter")
        assert "exists" in screen_text(pilot.app) and (tmp_path / "x.csv").read_text() == "mine"
        await press(pilot, "enter")
        await until(lambda: "Exported" in screen_text(pilot.app))
        rows = csv.DictReader((tmp_path / "x.csv").read_text().splitlines())
        assert [(row["case"], row["versus_cutoff"]) for row in rows] == [("007", "below"), ("b", "below")]


async def test_a_total_over_different_kinds_of_nuclei_says_so(study, open_app, lines, screen_text):
    study.sign_off("b.png")
    study.label("a.png", *study.nuclei("a.png")[0][:2], "malignant")
    async with open_app(study, start="tables") as pilot:
        assert (await lines(pilot))["total"][-1] == "mixed" and "The total mixes" in screen_text(pilot.app)


async def test_the_learning_curve(study, answer, open_app, until, screen_text):
    answer(study, 12)
    async with open_app(study, start="tables") as pilot:
        await until(lambda: "12 labels" in screen_text(pilot.app))
        assert "█" in screen_text(pilot.app)


async def test_blind_mode_hides_the_scores(study, open_app, lines):
    async with open_app(study, start="tables", blind=True) as pilot:
        assert await lines(pilot) == {
            "image↑": ["by", "eye", "labels", "flags"],
            **{name: ["0"] for name in study.images()},
        }


async def test_an_unreadable_image_says_why(study, cores, open_app, lines, screen_text):
    (cores / "a.png").unlink()
    async with open_app(study, start="tables") as pilot:
        shown = await lines(pilot)
        assert shown["a.png"][0] == "NA" and shown["b.png"][0] != "NA"
        assert "not found" in " ".join(screen_text(pilot.app).split())


async def test_pattern_frequencies(study, open_app, lines):
    async with open_app(study, size=(120, 30), start="tables", task="patterns") as pilot:
        _, patches, *shares = (await lines(pilot))["b.png"][:6]
        assert patches == "49" and sum(map(float, shares)) == pytest.approx(100, abs=0.2)
