// Package ir is the array IR: the form in which a traced program is hashed,
// differentiated, batched and scheduled. It is part of the compiler and is not
// offered to programs.
//
// The IR is typed SSA with value semantics. It says nothing of loops, memory, vectors
// or threads; packages kernel and loop do. Three rules keep the passes short:
//
//   - Regions are closed. A region reads only its own parameters and the results
//     of its own ops, so a program is its structure and never the identity of a
//     closure. A [Builder] lets its caller use outer values freely, and turns
//     them into operands when the region is finished.
//   - Only Assert and Callback can fail. Every other op but a While has a result for every
//     operand value, so a pass may move or drop any but a Print or a Give. The tracer puts an Assert before each index
//     and each integer division.
//   - A [Size] is a canonical polynomial over names bound at run time, so shapes
//     compare structurally.
package ir
