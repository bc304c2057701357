package ledger

import "maps"

// OwnedOnly returns a copy without the records of the plans that no session owns.
func (l *Ledger) OwnedOnly() *Ledger {
	owned := l.Clone()
	maps.DeleteFunc(owned.Plans, func(_ string, record *Record) bool { return record.Owner == nil })
	return owned
}
