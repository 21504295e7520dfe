package main

import (
	"strings"
	"testing"
)

func TestExportWritesWhatTrainDoes(t *testing.T) {
	s := newSession(t, "pets.csv", pets)
	s.run("train pets.csv --model lda -o model.npz")
	s.run("train pets.csv --model lda -o trained.ONNX")
	s.run("export model.npz -o exported.onnx")
	exported := s.read("exported.onnx")
	if exported != s.read("trained.ONNX") {
		t.Error("train and export wrote different files")
	}
	if !strings.Contains(exported, `["size","noise"]`) {
		t.Error("the file does not name its columns")
	}
}

func TestExportMistakes(t *testing.T) {
	s := newSession(t, "pets.csv", pets)
	s.run("train pets.csv -o model")
	s.run("export model -o model.onnx")
	s.run("sums pets.csv -o sums.npz")
	s.fails("export model", "-o FILE.onnx")
	s.fails("export model -o model", "is also an input")
	s.fails("export model -o -", "standard output")
	s.fails("export model -o copy.npz", "end its name with .onnx")
	s.fails("export sums.npz -o new.onnx", "is a sums file")
	s.fails("export pets.csv -o new.onnx", "no model file")
	s.fails("export absent.onnx -o new.onnx", "absent.onnx")
	s.fails("export model.onnx -o new.onnx", "ONNX file")
	s.has(".", "model model.onnx pets.csv sums.npz")
}

func TestExportRefusesByName(t *testing.T) {
	convolution := (&session{T: t}).read("../../modelfile/testdata/v1-conv.npz")
	s := newSession(t, "conv.npz", convolution, "old.onnx", "kept")
	s.fails("export conv.npz -o old.onnx", "convolution features cannot be exported")
	s.fails("train mnist --conv 64 -o old.onnx", "leave out --conv")
	s.run("train blobs --order 30 -o model.npz")
	s.fails("export model.npz -o old.onnx", "use a lower --order")
	if got := s.read("old.onnx"); got != "kept" {
		t.Errorf("a refused export left %q", got)
	}
}

func TestAFitThatONNXRefusesIsKept(t *testing.T) {
	s := newSession(t)
	s.fails("train blobs --order 30 -o m.onnx", "saved in m.onnx.npz")
	s.run("eval m.onnx.npz blobs")
	kept := s.read("m.onnx.npz")
	if s.fails("train blobs --order 29 -o m.onnx", "float64"); s.read("m.onnx.npz") != kept {
		t.Error("the earlier model was replaced")
	}
}
