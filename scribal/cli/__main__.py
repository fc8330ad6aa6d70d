import sys

from scribal.cli import main

sys.exit(main())
