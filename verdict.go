package joinery

// Verdict answers whether something would work, such as a connection or a node's join.
type Verdict string

// The verdicts. What was not read or not understood makes an answer Unknown, never Allowed.
const (
	Allowed Verdict = "allow"
	Denied  Verdict = "deny"
	Unknown Verdict = "unknown"
)

// WorseThan orders the verdicts as Denied, Unknown, Allowed, so that a whole is as good as its worst part.
func (v Verdict) WorseThan(other Verdict) bool {
	return v == Denied && other != Denied || v == Unknown && other == Allowed
}
