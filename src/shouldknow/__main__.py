from shouldknow.ls_backend.cli import main

main()
