"""The scripts of the console's pages. `rankdesk.console.navigation` lists them in the menu."""
