import pytest


@pytest.fixture
def previewed(until):
    async def previewed(pilot):
        tuning = pilot.app.screen
        await until(lambda: tuning.previews and tuning.lens.drawn_at)
        await pilot.pause()
        return tuning

    return previewed


async def test_a_cutoff_is_previewed_applied_and_undone(study, open_app, press, previewed, screen_text):
    async with open_app(study, start="tuning") as pilot:
        await press(pilot, "right_square_bracket")
        tuning = await previewed(pilot)
        before, picture = study.settings.cutoffs, tuning.lens.frame.rgb
        await press(pilot, "down", "down", *["right"] * 19, gap_s=0.03)
        now, tuned = (await previewed(pilot)).previews
        assert tuned.scores.h_score < now.scores.h_score and (tuning.lens.frame.rgb != picture).any()
        assert f"{now.scores.h_score:.0f}{tuned.scores.h_score:8.0f}" in screen_text(pilot.app)
        assert study.settings.cutoffs == before
        await press(pilot, "enter")
        assert study.settings.cutoffs[2] == pytest.approx(before[2] + 0.19)
        await press(pilot, "u")
        assert study.settings.cutoffs == before == tuning.values[3:]


async def test_a_radius_is_previewed_reset_and_applied(study, open_app, press, previewed):
    async with open_app(study, start="tuning") as pilot:
        await press(pilot, "up", "up", "up", *["right"] * 8)
        now, tuned = (await previewed(pilot)).previews
        assert list(tuned.nuclei) != list(now.nuclei)
        await press(pilot, "escape", "left", "enter")
        assert study.score("a.png").radius_px == 7.5


@pytest.mark.parametrize("method", ["learned", "deconvolution"])
async def test_thresholds_move_only_where_the_method_has_them(study, open_app, press, previewed, screen_text, method):
    study.configure(method=method)
    async with open_app(study, start="tuning") as pilot:
        await previewed(pilot)
        await press(pilot, "up", "right")
        assert ("Only the deconvolution method" in screen_text(pilot.app)) == (method == "learned")
        await press(pilot, "enter")
        assert (study.settings.dab_threshold is None) == (method == "learned")


async def test_the_arrows_beside_a_value_can_be_clicked(study, open_app, previewed, screen_text):
    async with open_app(study, start="tuning") as pilot:
        tuning = await previewed(pilot)
        y, line = next((y, line) for y, line in enumerate(screen_text(pilot.app).splitlines()) if "radius" in line)
        await pilot.click(offset=(line.index("▶"), y))
        assert (tuning.control, tuning.values[0]) == (0, 8.5)


async def test_blind_mode_shows_no_counts(study, open_app, press, previewed, screen_text):
    async with open_app(study, start="tuning") as pilot:
        await previewed(pilot)
        await press(pilot, "b")
        assert "blind mode" in screen_text(pilot.app) and "%" not in screen_text(pilot.app)
