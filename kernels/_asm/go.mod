module github.com/mnistridge/mnistridge/kernels/_asm

go 1.26.8

require (
	github.com/mmcloughlin/avo v0.6.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)
