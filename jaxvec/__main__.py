from jaxvec.cli.main import main

main()
