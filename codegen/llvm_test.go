package codegen

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestObjectsThatCannotStandAloneAreRefused(t *testing.T) {
	llvm, err := FindLLVM(t.Context(), os.Getenv("AOTC_LLVM"))
	if err != nil {
		t.Fatal(err)
	}
	const head = "target triple = \"x86_64-unknown-linux-gnu\"\n"
	for want, module := range map[string]string{
		`the symbol "outside" is not defined`: "declare void @outside()\ndefine void @aotc_entry.part.0() {\ncall void @outside()\nret void\n}",
		"the writable section":                "@g = hidden global i64 1\ndefine void @aotc_entry.part.0() {\nstore i64 2, i64* @g\nret void\n}",
		"depends on where the code is loaded": "@g = external constant i64\ndefine i64 @aotc_entry.part.0() {\n%x = load i64, i64* @g\nret i64 %x\n}",
		"does not give its stack sizes":       "define void @other() section \".text.part.1\" {\nret void\n}",
	} {
		if _, err := llvm.compile(t.Context(), head+module, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFindLLVMPassesOverOldVersions(t *testing.T) {
	dir := t.TempDir()
	install := func(suffix, version string) {
		for _, name := range []string{"opt", "llc"} {
			if err := os.WriteFile(filepath.Join(dir, name+suffix), []byte("#!/bin/sh\necho Some LLVM version "+version+"\n"), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	install("", "13.0.1")
	if _, err := FindLLVM(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "13.0.1, which is too old") {
		t.Errorf("got %v", err)
	}
	install("-15", "15.0.7")
	install("-19", "19.1.7")
	t.Setenv("PATH", dir)
	if llvm, err := FindLLVM(t.Context(), ""); err != nil || llvm.Version != "19.1.7" || filepath.Base(llvm.Opt) != "opt-19" {
		t.Errorf("got %v, %v", llvm, err)
	}
}
