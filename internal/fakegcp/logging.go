package fakegcp

// loggingService gives every search the same entries.
var loggingService = service{`v2/entries:list`, func(c *Cloud, r call) (object, *Error) { return c.storedOrEmpty(r.path), nil }}
