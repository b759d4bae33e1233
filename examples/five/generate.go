package five

//go:generate go tool aotc build
