package ptxas_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ptx/ptxas"
)

const header = ".version 6.3\n.target sm_75\n.address_size 64\n"

// holding returns a kernel that keeps n words live at once, in a block so large that a thread has only 64 registers.
func holding(name string, n int) string {
	var loads, stores strings.Builder
	for i := range n {
		fmt.Fprintf(&loads, "ld.volatile.global.u64 %%d%d, [%%d0+%d];\n", i+1, 8*i)
		fmt.Fprintf(&stores, "st.volatile.global.u64 [%%d0+%d], %%d%d;\n", 8*i, n-i)
	}
	return fmt.Sprintf(".visible .entry %s(.param .u64 p0) .reqntid 1024 {\n.reg .b64 %%d<%d>;\nld.param.u64 %%d0, [p0];\n%s%sret;\n}\n", name, n+1, &loads, &stores)
}

func TestAssemble(t *testing.T) {
	tool := testkit.PTXAS(t)
	for _, arch := range ptxas.Archs() {
		a, err := tool.Assemble(t.Context(), header+holding("light", 2)+holding("heavy", 150), arch)
		if err != nil {
			t.Fatal(err)
		}
		light, heavy := a.Kernels["light"], a.Kernels["heavy"]
		if len(a.Kernels) != 2 || light.Registers == 0 || light.SpillBytes != 0 || heavy.Registers <= light.Registers || heavy.SpillBytes == 0 {
			t.Errorf("%s: usage is %+v", arch, a.Kernels)
		}
		if !bytes.HasPrefix(a.Cubin, []byte("\x7fELF")) {
			t.Errorf("%s: the cubin is not an ELF file", arch)
		}
	}
}

// Cubins are cached and committed, so they must not hold the temporary folder's name.
func TestAssembleRepeats(t *testing.T) {
	var cubins [2][]byte
	for i := range cubins {
		a, err := testkit.PTXAS(t).Assemble(t.Context(), header+holding("k", 2), ptxas.SM90)
		if err != nil {
			t.Fatal(err)
		}
		cubins[i] = a.Cubin
	}
	if !bytes.Equal(cubins[0], cubins[1]) {
		t.Error("two runs gave different cubins")
	}
}

func TestAssembleFails(t *testing.T) {
	tool := testkit.PTXAS(t)
	if _, err := tool.Assemble(t.Context(), header+".visible .entry k() {\nfrobnicate;\n}\n", ptxas.SM75); err == nil || !strings.Contains(err.Error(), "line 5") {
		t.Errorf("bad text gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tool.Assemble(ctx, header, ptxas.SM75); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestAnUnknownArch(t *testing.T) {
	tool := testkit.PTXAS(t)
	if _, err := tool.Assemble(t.Context(), header, "sm_999"); !errors.Is(err, ptxas.ErrUnknownArch) {
		t.Errorf("got the error %v", err)
	}
	if lacks, err := tool.Lacks(t.Context()); err != nil || len(lacks) > 0 {
		t.Errorf("it lacks %v, %v", lacks, err)
	}
}

func TestVersion(t *testing.T) {
	if version, err := testkit.PTXAS(t).Version(t.Context()); err != nil || !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(version) {
		t.Errorf("got %q, %v", version, err)
	}
}
