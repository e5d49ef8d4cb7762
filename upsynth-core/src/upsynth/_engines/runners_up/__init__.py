"""Lists the programs that come close to the best, for the option `top`."""
