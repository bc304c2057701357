package planfiles

// storedSpelling returns dir, since Linux does not say how a folder's name is stored.
func storedSpelling(dir string) string { return dir }
