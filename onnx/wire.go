package onnx

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// This file writes a graph as the protocol buffers of onnx.proto. Each function has the
// numbers of its message's fields, under the names that they have there.

// These are the versions of ONNX 1.8.
const (
	irVersion = 7
	opset     = 13
	mlDomain  = "ai.onnx.ml"
	mlOpset   = 2
)

// An elementType is a TensorProto.DataType.
type elementType int

const (
	int64Type  elementType = 7
	stringType elementType = 8
	doubleType elementType = 11
)

// A message is the fields of a protocol buffer. Adding a field again adds to its list.
type message []byte

func (m message) integer(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) text(field protowire.Number, text string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), text)
}

func (m message) bytes(field protowire.Number, contents []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), contents)
}

// encodeModel returns a ModelProto, which is the whole of a file.
func encodeModel(g *graph) (m message) {
	const version, producerName, graphField, opsetImport, metadataProps = 1, 2, 7, 8, 14
	m = m.integer(version, irVersion)
	m = m.text(producerName, "mnistridge")
	m = m.bytes(opsetImport, encodeOpset("", opset))
	if slices.ContainsFunc(g.nodes, func(n node) bool { return n.domain == mlDomain }) {
		m = m.bytes(opsetImport, encodeOpset(mlDomain, mlOpset))
	}
	for _, p := range g.metadata {
		const key, text = 1, 2
		m = m.bytes(metadataProps, message{}.text(key, p.key).text(text, p.text))
	}
	return m.bytes(graphField, encodeGraph(g))
}

// encodeOpset returns an OperatorSetIdProto.
func encodeOpset(name string, number int) message {
	const domain, version = 1, 2
	return message{}.text(domain, name).integer(version, number)
}

// encodeGraph returns a GraphProto.
func encodeGraph(g *graph) (m message) {
	const nodeField, name, initializer, input, output = 1, 2, 5, 11, 12
	m = m.text(name, g.name)
	for _, p := range g.inputs {
		m = m.bytes(input, encodePort(p))
	}
	for _, p := range g.outputs {
		m = m.bytes(output, encodePort(p))
	}
	for _, n := range g.nodes {
		m = m.bytes(nodeField, encodeNode(n))
	}
	for _, t := range g.constants {
		m = m.bytes(initializer, encodeTensor(t))
	}
	return m
}

// encodePort returns a ValueInfoProto.
func encodePort(p port) message {
	const (
		name, typeField      = 1, 2
		tensorType           = 1    // of a TypeProto
		elemType, shapeField = 1, 2 // of a TypeProto.Tensor
		dim                  = 1    // of a TensorShapeProto
		dimValue, dimParam   = 1, 2 // of a TensorShapeProto.Dimension
	)
	shape := message{}.bytes(dim, message{}.text(dimParam, "rows"))
	for _, size := range p.rowShape {
		shape = shape.bytes(dim, message{}.integer(dimValue, size))
	}
	described := message{}.integer(elemType, int(p.elements)).bytes(shapeField, shape)
	return message{}.text(name, string(p.name)).bytes(typeField, message{}.bytes(tensorType, described))
}

// encodeNode returns a NodeProto.
func encodeNode(n node) (m message) {
	const input, output, name, opType, attribute, domain = 1, 2, 3, 4, 5, 7
	for _, v := range n.inputs {
		m = m.text(input, string(v))
	}
	m = m.text(output, string(n.result))
	m = m.text(name, string(n.result))
	m = m.text(opType, n.operator)
	for _, key := range slices.Sorted(maps.Keys(n.attributes)) {
		m = m.bytes(attribute, encodeAttribute(key, n.attributes[key]))
	}
	return m.text(domain, n.domain)
}

// encodeAttribute returns an AttributeProto.
func encodeAttribute(key string, setting any) (m message) {
	const name, i, ints, strings, typeField = 1, 3, 8, 9, 20
	const isInt, isInts, isStrings = 2, 7, 8 // AttributeProto.AttributeType
	m = m.text(name, key)
	switch setting := setting.(type) {
	case int:
		return m.integer(i, setting).integer(typeField, isInt)
	case []int:
		for _, n := range setting {
			m = m.integer(ints, n)
		}
		return m.integer(typeField, isInts)
	case []string:
		for _, text := range setting {
			m = m.text(strings, text)
		}
		return m.integer(typeField, isStrings)
	}
	panic(fmt.Sprintf("onnx: an attribute cannot be a %T", setting))
}

// encodeTensor returns a TensorProto.
func encodeTensor(t tensor) (m message) {
	const dims, dataType, stringData, name, rawData = 1, 2, 6, 8, 9
	for _, size := range t.shape {
		m = m.integer(dims, size)
	}
	m = m.integer(dataType, int(t.elements))
	m = m.text(name, string(t.name))
	if t.elements == stringType {
		for _, text := range t.strings {
			m = m.text(stringData, text)
		}
		return m
	}
	raw := make([]byte, 0, 8*(len(t.doubles)+len(t.ints)))
	for _, x := range t.doubles {
		raw = protowire.AppendFixed64(raw, math.Float64bits(x))
	}
	for _, n := range t.ints {
		raw = protowire.AppendFixed64(raw, uint64(n))
	}
	return m.bytes(rawData, raw)
}
