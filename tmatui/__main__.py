import sys

from tmatui.cli.main import main

sys.exit(main())
