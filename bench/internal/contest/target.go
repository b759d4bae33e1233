package contest

import "fmt"

// Target says how aotc's measurement is set against a peer's, and what that ratio should be.
// The zero Target shows how many times as fast aotc is, and asks nothing.
type Target struct {
	kind  kind
	bound float64
}

type kind int

const (
	faster kind = iota
	atLeast
	atMost
)

// Faster asks that the peer take at least so many times as long as aotc.
func Faster(times float64) Target { return Target{faster, times} }

// AtLeast asks that aotc's measurement be at least so many times the peer's.
func AtLeast(times float64) Target { return Target{atLeast, times} }

// AtMost asks that aotc's measurement be at most so many times the peer's.
func AtMost(times float64) Target { return Target{atMost, times} }

// Cost shows aotc's measurement as a multiple of the peer's, and asks nothing.
func Cost() Target { return Target{kind: atMost} }

func (t Target) ratio(ours, theirs float64) float64 {
	if t.kind == faster {
		return theirs / ours
	}
	return ours / theirs
}

func (t Target) met(ratio float64) bool {
	if t.kind == atMost && t.bound > 0 {
		return ratio <= t.bound
	}
	return ratio >= t.bound
}

// advantage turns a ratio so that more is better.
func (t Target) advantage(ratio float64) float64 {
	if t.kind == atMost {
		return 1 / ratio
	}
	return ratio
}

// MarshalText writes t for a saved run.
func (t Target) MarshalText() ([]byte, error) { return fmt.Append(nil, t.kind, t.bound), nil }

// UnmarshalText undoes MarshalText.
func (t *Target) UnmarshalText(text []byte) error {
	_, err := fmt.Sscan(string(text), &t.kind, &t.bound)
	return err
}

func (t Target) String() string {
	if t.kind == atMost {
		return fmt.Sprintf("≤ %g×", t.bound)
	}
	return fmt.Sprintf("≥ %g×", t.bound)
}
