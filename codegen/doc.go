// Package codegen turns the loop IR into machine code that Go can link: it prints
// LLVM IR, runs LLVM, and links the objects. Package gopkg writes the Go package
// around that code. Both are part of the compiler and are not offered to programs.
package codegen
