from scattergather.cli import main

main()
