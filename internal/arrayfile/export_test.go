package arrayfile

// Stored returns the name of the type that the file has.
func (a *Array) Stored() string { return a.stored.String() }
