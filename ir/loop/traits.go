package loop

// A Trait is a property that some kinds of instruction have.
type Trait uint8

// The traits.
const (
	// Pure instructions only compute a value from their operands.
	Pure Trait = 1 << iota
	// Constant instructions have a value that is known before the program runs. They may be used anywhere.
	Constant
	// Effect marks those that matter even if nothing uses their value or their blocks.
	Effect
	// Hosted marks those that only the processor which runs the call can carry out, and no GPU.
	Hosted
)

// variadic stands for any number of operands.
const variadic = -1

var kinds = [numKinds]struct {
	name     string
	operands int // leaving out a mask
	traits   Trait
}{
	Const:   {"const", 0, Pure | Constant},
	Table:   {"table", 0, Pure | Constant},
	Param:   {"param", 0, Pure},
	Arg:     {"arg", 0, Pure},
	Apply:   {"apply", variadic, Pure},
	Splat:   {"splat", 1, Pure},
	Count:   {"count", 0, Pure | Constant},
	Part:    {"part", 1, Pure},
	Shuffle: {"shuffle", 2, Pure},
	Permute: {"permute", 2, Pure},
	Zip:     {"zip", variadic, Pure},
	Unzip:   {"unzip", 1, Pure},
	Any:     {"any", 1, Pure},
	Most:    {"most", 1, Pure},
	Offset:  {"offset", 2, Pure},
	Address: {"address", 1, Pure},

	Load:     {"load", 1, 0},
	Store:    {"store", 2, Effect},
	Gather:   {"gather", 2, 0},
	Scatter:  {"scatter", 3, Effect},
	Prefetch: {"prefetch", 1, 0},
	Var:      {"var", 0, 0},
	Get:      {"get", 1, 0},
	Set:      {"set", 2, 0},

	For:      {"for", 2, 0},
	Repeat:   {"repeat", 0, 0},
	Exit:     {"exit", 1, Effect},
	Switch:   {"switch", 1, 0},
	Parallel: {"parallel", 2, Hosted},
	Call:     {"call", variadic, Effect},

	Processors: {"processors", 0, Pure},
	Fetch:      {"fetch", 1, Hosted},

	Shared:  {"shared", 0, 0},
	Warp:    {"warp", 0, 0},
	Barrier: {"barrier", 0, Effect},

	Stack:   {"stack", 0, 0},
	Alloc:   {"alloc", 1, Effect | Hosted},
	Release: {"release", 1, Effect | Hosted},
	Poll:    {"poll", 1, Effect},

	Fail:     {"fail", variadic, Effect},
	TooLarge: {"toolarge", 0, Effect},
	Callback: {"callback", variadic, Effect | Hosted},
	Record:   {"record", 0, Effect | Hosted},
	Recorded: {"recorded", 0, Effect | Hosted},
	Replay:   {"replay", variadic, Effect | Hosted},
	Forget:   {"forget", 1, Effect | Hosted},
	Print:    {"print", variadic, Effect | Hosted},
	Place:    {"place", variadic, Effect | Hosted},
	Announce: {"announce", variadic, Effect | Hosted},
}

func (k Kind) String() string { return kinds[k].name }

// Has reports whether k has the trait.
func (k Kind) Has(t Trait) bool { return kinds[k].traits&t != 0 }
