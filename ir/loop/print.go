package loop

import (
	"fmt"
	"strings"
)

// String prints the program for people to read.
func (p *Program) String() string {
	var text strings.Builder
	printBlock(&text, p.Body, "", map[*Instr]int{})
	return text.String()
}

func printBlock(text *strings.Builder, b *Block, indent string, numbers map[*Instr]int) {
	for _, in := range b.Instrs {
		if in.Kind == Const {
			continue
		}
		text.WriteString(indent)
		if in.Type.Lanes > 0 {
			numbers[in] = len(numbers)
			fmt.Fprintf(text, "v%d %s = ", numbers[in], in.Type)
		}
		if in.Kind == Apply {
			text.WriteString(in.Fn.String())
		} else {
			text.WriteString(in.Kind.String())
		}
		if in.N != 0 {
			fmt.Fprintf(text, "#%d", in.N)
		}
		for _, arg := range in.Args {
			if arg.Kind == Const {
				text.WriteString(" " + arg.Type.DType.Format(arg.Data[0]))
			} else {
				fmt.Fprintf(text, " v%d", numbers[arg])
			}
		}
		for _, inner := range in.Blocks {
			text.WriteString(" {\n")
			printBlock(text, inner, indent+"\t", numbers)
			text.WriteString(indent + "}")
		}
		text.WriteString("\n")
	}
}
