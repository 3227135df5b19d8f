from contactsim.cli.main import main

main()
