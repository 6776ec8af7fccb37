"""`python -m app` is `atrium`: it is how one of Atrium's processes starts another."""

from app.cli.main import main

if __name__ == "__main__":
    main()
