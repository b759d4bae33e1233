package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
)

// The go commands that aotc runs start GOCACHEPROG themselves, which spares a fresh machine from compiling the tracer.
// But they have no patience with its faults, so a helper that has one is kept from them.

// vetForGo tries the helper before the go command does, which would wait for ever for one that is silent.
func (h *helper) vetForGo() error {
	if h.Answers() {
		return nil
	}
	return h.keepFromGo()
}

func (h *helper) keepFromGo() error {
	h.usedByGo = false
	return source.DropCacheProg()
}

// despiteHelper runs a step that uses the go command. A helper's fault can make that fail with any message, so
// unless the step got as far as a mistake in an export, it is run again without the helper.
func despiteHelper[T any](h *helper, step func() (T, error)) (T, error) {
	result, first := step()
	if first == nil || h == nil || !h.usedByGo || errors.As(first, new(*ir.Error)) {
		return result, first
	}
	if err := h.keepFromGo(); err != nil {
		return result, errors.Join(first, err)
	}
	result, err := step()
	if cause, _, _ := strings.Cut(first.Error(), "\n"); err == nil {
		h.warn(fmt.Errorf("it stopped the go command: %.300s", cause))
	}
	return result, err
}
