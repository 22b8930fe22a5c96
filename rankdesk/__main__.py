from rankdesk.cli import main

main()
