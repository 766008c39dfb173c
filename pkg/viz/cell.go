package viz

import (
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// Must returns v, or stops the cell if err is not nil:
//
//	s := viz.Must(model.Sources(x))
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Must2 is [Must] for a function with two results and an error.
func Must2[T, U any](v T, w U, err error) (T, U) {
	Check(err)
	return v, w
}

// Check stops the cell, by panicking, if err is not nil. The notebook's kernel
// shows the error and the cell's line, without the stack.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// HTML shows markup as it is in a notebook, and prints plain anywhere else. The
// caller must have escaped any text in it.
func HTML(plain, markup string) { display(plain, "text/html", markup) }

// display shows rich content in a notebook, and its plain twin anywhere else.
func display[T string | []byte](plain string, kind protocol.MIMEType, rich T) {
	if !gonbui.IsNotebook {
		fmt.Println(plain)
		return
	}
	EndProgress()
	// Printed text reaches the kernel by another pipe, and nothing orders the two.
	// A pause and a round trip let the kernel pass that text on first.
	time.Sleep(2 * time.Millisecond)
	gonbui.Sync()
	send("", plain, kind, rich)
	gonbui.Sync() // Without it, the last output can be lost when the cell exits.
}

// send replaces the output with the given id, or adds one.
func send[T string | []byte](id, plain string, kind protocol.MIMEType, rich T) {
	gonbui.SendData(&protocol.DisplayData{
		DisplayID: id,
		Data:      map[protocol.MIMEType]any{protocol.MIMETextPlain: plain, kind: rich},
	})
}

// MathJax looks for its delimiters within one run of text, so a span hides them.
var hideMaths = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)

// escape makes text appear as typed: it becomes neither HTML nor mathematics.
func escape(text string) string { return hideMaths.Replace(html.EscapeString(text)) }
