package ir

// Kind says what an op does. In the examples, operands after a bar are captures.
type Kind uint8

// The kinds. Each comment gives the operands, the attributes read, and an example. Each has a row in traits.go.
// The regions of JVP, VJP and Vmap run no callbacks; see [Builder.Recorded].
const (
	// Const is Data in row-major order.
	//	%0 = const data=[1,2] : f32[2]
	Const Kind = iota
	// Iota counts from 0.
	//	%0 = iota : i64[n]
	Iota
	// DimValue is Sizes[0] as a number.
	//	%0 = dimvalue sizes=[2*n] : i64
	DimValue
	// Elementwise applies Fn to operands of one shape.
	//	%2 = elementwise fn=add %0 %1 : f32[n]
	Elementwise
	// Broadcast repeats its operand, whose axis i becomes Axes[i]. Axes ascend.
	//	%1 = broadcast axes=[1] %0 : f32[m,n]
	Broadcast
	// Transpose gives a result whose axis i is the operand's Axes[i].
	//	%1 = transpose axes=[1,0] %0 : f32[n,m]
	Transpose
	// Reshape keeps the row-major order of the elements.
	//	%1 = reshape %0 : f32[m*n]
	Reshape
	// Slice keeps a run of axis Axes[0] that starts at Sizes[0].
	//	%1 = slice axes=[0] sizes=[1] %0 : f32[n-1]
	Slice
	// Window makes two axes of axis Axes[0]: one for the place of a window, and one within it.
	// Element (i, j) of those is the operand's i*Sizes[0] + j*Sizes[1].
	//	%1 = window axes=[0] sizes=[1,1] %0 : f32[n-2,3]
	Window
	// Pad places its operand among zeros, at Sizes[0] along axis Axes[0].
	//	%1 = pad axes=[0] sizes=[1] %0 : f32[n+1]
	Pad
	// Concat joins its operands along Axes[0]. With one operand, it is a row-major copy.
	//	%2 = concat axes=[0] %0 %1 : f32[m+n]
	Concat
	// Reduce folds Axes, which ascend, with Add, Max, Min, And or Or.
	//	%1 = reduce fn=add axes=[0] %0 : f32
	Reduce
	// Dot multiplies [..., m, k] by [..., k, n]. The leading axes are equal. While a program is being tiled, it may also have
	// a mask for operand Index, outside which that is 0. A term that the mask never has is then left out, even if it is a NaN.
	//	%2 = dot %0 %1 : f32[m,n]
	Dot
	// Gather takes an array and an i64 index for each of its leading axes. The
	// indices have one shape. An index out of range gives 0.
	//	%2 = gather %0 %1 : f32[k,d]
	Gather
	// Scatter takes an array, updates, and indices as Gather does. In order, each
	// update replaces its element, or is combined with it by Fn (Add, Or, Max or Min). An
	// index out of range is passed over.
	//	%3 = scatter fn=add %0 %1 %2 : f32[n,d]
	Scatter

	// Scan runs its region Sizes[0] times, last step first if Reverse. Its first
	// Carries operands are passed from step to step, and the others give a row to
	// each step. The region maps (step, carries, rows) to (carries, rows), and the
	// rows that it gives are stacked. With no carries, callbacks or Prints, steps may
	// run at the same time. Index, if set, says that each step is a block of so many steps of a loop
	// of the user's, which are those of the loop in it. Only messages heed that.
	//	%3, %4 = scan sizes=[t] carries=1 %0 %1 | %2 : f32 f32[t] {...}
	Scan
	// While is a Scan with carries only, which runs while the first is true.
	//	%2, %3 = while carries=2 %0 %1 : bool f32 {...}
	While
	// Switch runs the region numbered by its i64 operand, or the last if there is none such.
	// With Shortcut, it has two, and the first is only a quicker way to what the second would give.
	// With Sizes, it is a [Builder.Guard]: its operand is 1 only if none of those is negative.
	//	%2 = switch %0 | %1 : f32 {...} {...}
	Switch
	// Sized runs its region with the size Names[0] bound to its i64 operand, or to
	// 0 if that is negative. The results' types do not mention the name.
	//	%2 = sized names=[$0] %0 | %1 : f32 {...}
	Sized
	// Tile cuts 0..Sizes[0] into tiles of at most Sizes[1], and runs its region for each,
	// with the sizes Names bound to the tile's start and length. The tiles are dealt into
	// Sizes[2] even runs, which may go in any order. A run passes its Carries from tile to
	// tile, starting from the operands, and its last ones are stacked. The other results
	// are joined along Axes.
	//	%2, %3 = tile axes=[0] sizes=[n,512,4] names=[$0,$1] carries=1 %0 | %1 : f64[4] f32[n] {...}
	Tile
	// Call is its [Callee] applied to its operands, with Sizes for the callee's size parameters.
	// The text gives each callee once, ahead of the function.
	//	%2 = call sizes=[n] callee=0 %0 %1 : f32[n]
	Call
	// AddDot is its first operand plus the Dot of the others. Only tiling makes it, so that the sum is made in place.
	//	%3 = adddot %0 %1 %2 : f32[m,n]
	AddDot
	// Builtin applies a [Routine] to each index of its operands' leading axes. Its Callee and Sizes are those
	// of a Call that would do the same for one.
	//	%1 = builtin routine=cholesky sizes=[n] callee=0 %0 : f64[b,n,n]
	Builtin

	// Assert stops the call with failure number Index unless its first operand is
	// true. The others are i64 values for the message.
	//	assert index=1 %0 %1
	Assert
	// Callback calls the host's function number Index. Sizes are those axes of its operands and results that the call has computed.
	//	%1 = callback index=1 %0 : f64
	Callback
	// Record runs its region and appends the result of each callback in it to the
	// call's log. It gives the place in the log of the first. The entries last until
	// the region that holds the outermost Record ends.
	//	%1 = record | %0 : i64 {...}
	Record
	// Replay stands for callback Index once it has run. It takes a place in the log,
	// and gives the next place and the callback's results. Its other operands were the
	// callback's, and serve only to refuse a derivative through it.
	//	%2, %3 = replay index=1 %0 %1 : i64 f64
	Replay
	// Print writes its operands to standard error, within the text numbered Index.
	//	print index=1 %0 %1
	Print
	// Give makes its operand the export's result number Index, which the function's own results then pass over. It is for
	// one that cannot leave a Sized. Sizes are those of its axes that the call has computed. A call that succeeds runs each once.
	//	give sizes=[$0] index=1 %0
	Give

	// StopGradient is its operand, with no derivative.
	//	%1 = stopgradient %0 : f32
	StopGradient
	// Logged is its first operand, which was logged when the second was computed, and has the second's
	// derivative. It lasts only while a VJP is expanded.
	//	%2 = logged %0 %1 : f32
	Logged
	// CustomJVP is its first region applied to its operands x. The second maps
	// (x, y, dx) to dy, and stands in for the first's derivative.
	//	%1 = customjvp %0 : f32 {...} {...}
	CustomJVP
	// CustomVJP is a CustomJVP whose second region maps (x, y, dy) to dx. It has no forward derivative unless it is Transposable.
	// Under Vmap, its Axes are the leading ones of x and y, along which it is independent.
	//	%1 = customvjp %0 : f32 {...} {...}
	CustomVJP
	// Root is its operand x, which is a zero of its first region. Its derivative is
	// the one that keeps it a zero as the captures change. With J the first region's
	// Jacobian, the second maps (x, b) to the solution v of Jv = b, and the third does
	// the same for J transposed. Each index of its Axes has equations and unknowns of its own.
	//	%2 = root %0 | %1 : f32[n] {...} {...} {...}
	Root
	// Adaptive is its region, a function of its operands that chooses its own steps, as its derivatives
	// must too. The region is never differentiated: they come from its [Rules], which follow it in the text.
	// An op that shares those of an earlier one has only their number, as in rules=0.
	//	%2, %3 = adaptive %0 %1 | %0 %1 : f32[n] i64 {...} {...} {...}
	Adaptive
	// AsLinear is its region applied to its operands. Its tangent is the same op on their
	// tangents, so the region sees a value, and each of its derivatives, by itself. It has no reverse mode.
	//	%2 = aslinear %0 | %1 : f32 {...}
	AsLinear
	// Worst is the greatest result of its region on any derivative of its operands that forward
	// mode takes, and 0 if it takes none. It is how derivatives have a say in an Adaptive's steps.
	//	%2 = worst %0 | %1 : f32 {...}
	Worst
	// Missing stands for a derivative that an imported function does not have. If its results
	// are still needed once derivatives have been expanded, the build fails with its Refusal.
	//	%1 = missing refusal=... %0 : f32
	Missing
	// Reach finds where a derivative may not be 0. Its region maps a point and a tangent to an array that is linear in the
	// tangent, and is never run. The operand has a word for each element of the tangent. The result has one for
	// each element of that array, which is the OR of those that could reach it at any point.
	//	%2 = reach %0 | %1 : u64[m] {...}
	Reach
	// Undecided is its operand, the condition of a choice. To a Reach, the choice could go either way.
	//	%1 = undecided %0 : bool[n]
	Undecided
	// JVP takes its region's arguments and their tangents, and gives its results and theirs.
	//	%2, %3 = jvp %0 %1 : f32 f32 {...}
	JVP
	// VJP takes its region's arguments and cotangents for its first results. It gives
	// the region's results and the arguments' cotangents.
	//	%2, %3 = vjp %0 %1 : f32 f32[n] {...}
	VJP
	// Vmap applies its region to each of the Sizes[0] rows of its operands.
	//	%1 = vmap sizes=[n] %0 : f32[n] {...}
	Vmap

	numKinds
)
