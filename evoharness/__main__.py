from evoharness.cli.main import main

raise SystemExit(main())
