package codegen

import (
	"github.com/aotc/aotc/codegen/internal/gocode"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Portable is an export's code as plain Go. It holds no names or positions.
type Portable = gocode.Code

// PrintGo returns the Go for a program of scalars.
func PrintGo(p *loop.Program) (code *Portable, err error) {
	err = ir.Guard("print Go", func() (err error) {
		code, err = gocode.Print(p)
		return err
	})
	return code, err
}
