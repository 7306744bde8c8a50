#!/usr/bin/env python3
from scattergather.cli import main

if __name__ == "__main__":
    main()
