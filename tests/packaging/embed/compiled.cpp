int compiled = 1;
