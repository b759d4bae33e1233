package ir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Verify reports the first way in which f or a callee is not well formed. See also [Func.VerifyBounds].
func (f *Func) Verify() error {
	if err := cmp.Or(verifySizes(f.Requires, f.Sizes), verifyRegion(f.Body, f.Sizes, map[*Region]bool{})); err != nil {
		return err
	}
	for _, c := range f.Body.callees(false) {
		if err := c.verifyCallee(); err != nil {
			return fmt.Errorf("in a callee: %w", err)
		}
	}
	return nil
}

func (f *Func) verifyCallee() (err error) {
	f.Body.Walk(func(op *Op) {
		if Is(Callback, Record, Replay)(op) {
			err = fmt.Errorf("a callee cannot hold a %s, as the one from %s", op.Kind, op.Pos)
		}
	})
	return cmp.Or(err, verifyRegion(f.Body, f.Sizes, map[*Region]bool{}))
}

func verifyRegion(r *Region, sizes []string, seen map[*Region]bool) error {
	if seen[r] {
		return errors.New("two ops share a region")
	}
	seen[r] = true
	defined := map[*Value]bool{}
	define := func(values []*Value, op *Op) error {
		for _, v := range values {
			if defined[v] || v.Owner != r || v.Op != op {
				return fmt.Errorf("a value of type %s does not know its definition", v.Type)
			}
			defined[v] = true
			if err := verifySizes(v.Shape, sizes); err != nil {
				return err
			}
		}
		return nil
	}
	use := func(values []*Value) error {
		if slices.ContainsFunc(values, func(v *Value) bool { return !defined[v] }) {
			return errors.New("a value is used outside its region or before it is defined")
		}
		return nil
	}
	if err := define(r.Params, nil); err != nil {
		return err
	}
	for _, op := range r.Ops {
		if op.Blob != nil {
			return fmt.Errorf("the large constant from %s has not been made a parameter", op.Pos)
		}
		if err := errors.Join(use(op.Args), op.check(), verifySizes(op.Sizes, sizes), verifyBinding(op), define(op.Results, op), op.Rules.verify(sizes)); err != nil {
			return fmt.Errorf("%s from %s: %w", op.Kind, op.Pos, err)
		}
		for _, inner := range op.Regions {
			if err := verifyRegion(inner, slices.Concat(sizes, op.Names), seen); err != nil {
				return err
			}
		}
	}
	return use(r.Results)
}

// verifyBinding refuses an op that gives a second meaning to a name in the types that cross its edge.
func verifyBinding(op *Op) error {
	for i, name := range op.Names {
		if slices.Contains(op.Names[:i], name) || Mention(op.Args, name) || Mention(op.Results, name) {
			return fmt.Errorf("the size %s is bound twice", name)
		}
	}
	return nil
}

func verifySizes(shape Shape, bound []string) error {
	for _, s := range shape {
		for _, name := range s.Names() {
			if !slices.Contains(bound, name) {
				return fmt.Errorf("the size %s is not bound", name)
			}
		}
	}
	return nil
}
