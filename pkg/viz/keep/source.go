package keep

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A walk collects the source of the caller's code that a result depends on.
// It relies on the parser's own resolution of names: go/types would be more
// exact, but would slow the linking of every cell.
type walk struct {
	fset    *token.FileSet
	files   []*ast.File // the caller's package, with the caller's file first
	texts   map[string][]byte
	groups  map[ast.Node]ast.Node // the whole declaration of each constant, for iota
	methods map[string][]ast.Node // by the name of the receiver's type
	listed  map[variable]bool     // the variables that are inputs
	seen    map[ast.Node]bool
	sources []string
}

// A variable is identified by where it is declared.
type variable token.Pos

// readers are the calls that bring in what no hash of the source can see.
var readers = []string{"os.Open", "os.OpenFile", "os.ReadFile", "os.ReadDir", "os.DirFS", "os.Getenv", "os.LookupEnv",
	"os.Args", "os.Stdin", "os.Stat", "os.Environ", "os.OpenRoot", "ioutil.Read*", "filepath.Glob", "filepath.Walk*", "excelize.OpenFile", "npz.Open",
	"data.Read", "data.ReadWith", "mogica.Load*", "latent.Load*", "survey.Load*", "http.*", "exec.*", "flag.*"}

// majorVersion matches the end of an import path that is not part of the package's name.
var majorVersion = regexp.MustCompile(`[./]v\d+$`)

func (k *key) walker() (*walk, error) {
	if k.code != nil {
		return k.code, nil
	}
	w := &walk{fset: token.NewFileSet(), texts: map[string][]byte{}, groups: map[ast.Node]ast.Node{},
		methods: map[string][]ast.Node{}, listed: map[variable]bool{}, seen: map[ast.Node]bool{}}
	if err := w.parse(k.file); err != nil {
		return nil, fmt.Errorf("cannot read the calling code: %w", err)
	}
	siblings, err := os.ReadDir(filepath.Dir(k.file))
	if err != nil {
		return nil, err
	}
	for _, e := range siblings {
		if name := e.Name(); filepath.Ext(name) == ".go" && name != filepath.Base(k.file) {
			if err := w.parse(filepath.Join(filepath.Dir(k.file), name)); err != nil {
				return nil, err
			}
		}
	}
	k.code = w
	return w, nil
}

func (w *walk) parse(name string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(w.fset, name, text, 0)
	if err != nil || len(w.files) > 0 && file.Name.Name != w.files[0].Name.Name {
		return err
	}
	w.files, w.texts[name] = append(w.files, file), text
	for node := range ast.Preorder(file) {
		switch d := node.(type) {
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				w.groups[spec] = d
			}
		case *ast.FuncDecl:
			if d.Recv != nil {
				receiver, _, _ := strings.Cut(strings.TrimLeft(w.text(d.Recv.List[0].Type), "*"), "[")
				w.methods[receiver] = append(w.methods[receiver], d)
			}
		}
	}
	return nil
}

func (w *walk) text(n ast.Node) string {
	f := w.fset.File(n.Pos())
	return string(w.texts[f.Name()][f.Offset(n.Pos()):f.Offset(n.End())])
}

// resolve returns the declaration that a name refers to, if it is the caller's.
func (w *walk) resolve(id *ast.Ident) (ast.ObjKind, ast.Node, variable) {
	object := id.Obj
	for _, f := range w.files {
		if object == nil {
			object = f.Scope.Lookup(id.Name)
		}
	}
	if object == nil {
		return ast.Bad, nil, 0
	}
	decl, _ := object.Decl.(ast.Node)
	return object.Kind, decl, variable(object.Pos())
}

// addCall adds the function passed to Value, given the inputs listed after it.
func (k *key) addCall() error {
	w, err := k.walker()
	if err != nil {
		return err
	}
	call, err := w.callAt(k.line)
	if err != nil {
		return err
	}
	for _, arg := range call.Args[1:] {
		if id, ok := arg.(*ast.Ident); ok {
			_, _, v := w.resolve(id)
			w.listed[v] = true
		}
		k.text(w.text(arg))
	}
	return w.visit(call.Args[0])
}

// callAt finds the call of Value whose parenthesis opens on a line.
func (w *walk) callAt(line int) (*ast.CallExpr, error) {
	var calls []*ast.CallExpr
	for node := range ast.Preorder(w.files[0]) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) == 0 || w.fset.Position(call.Lparen).Line != line {
			continue
		}
		if name, _, _ := strings.Cut(w.text(call.Fun), "["); name == "Value" || strings.HasSuffix(name, ".Value") {
			calls = append(calls, call)
		}
	}
	if len(calls) != 1 {
		return nil, fmt.Errorf("line %d has %d calls of keep.Value: give each a line of its own", line, len(calls))
	}
	return calls[0], nil
}

// visit adds the source of root, and of all that it refers to.
func (w *walk) visit(root ast.Node) error {
	if w.seen[root] {
		return nil
	}
	w.seen[root], w.sources = true, append(w.sources, w.text(root))
	var err error
	notUses := map[ast.Node]bool{} // names of fields and methods
	ast.Inspect(root, func(node ast.Node) bool {
		if err != nil || notUses[node] {
			return false
		}
		switch n := node.(type) {
		case *ast.SelectorExpr:
			notUses[n.Sel] = true
			err = w.visitImport(n)
		case *ast.FuncDecl:
			notUses[n.Name] = true
		case *ast.CompositeLit:
			w.findFieldNames(n, n.Type, notUses)
		case *ast.Ident:
			err = w.visitName(n, root)
		}
		return true
	})
	return err
}

// findFieldNames marks the keys of a literal of type t, and of the literals in it
// that leave their type out, unless they may be the keys of a map and so variables.
func (w *walk) findFieldNames(lit *ast.CompositeLit, t ast.Expr, found map[ast.Node]bool) {
	var elementType ast.Expr
	imported := false
	switch u := w.underlying(t).(type) {
	case nil:
		return
	case *ast.SelectorExpr:
		imported = true // a struct from another package shows only exported fields
	case *ast.ArrayType:
		elementType = u.Elt
	case *ast.MapType:
		elementType = u.Value
	}
	for _, element := range lit.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if id, ok := pair.Key.(*ast.Ident); ok && elementType == nil && (!imported || id.IsExported()) {
				kind, _, _ := w.resolve(id)
				found[id] = kind != ast.Con
			}
			element = pair.Value
		}
		if inner, ok := element.(*ast.CompositeLit); ok && inner.Type == nil {
			w.findFieldNames(inner, elementType, found)
		}
	}
}

// underlying follows the caller's type names, and pointers, to a type that is written out or imported.
func (w *walk) underlying(t ast.Expr) ast.Expr {
	switch u := t.(type) {
	case *ast.StarExpr:
		return w.underlying(u.X)
	case *ast.IndexExpr:
		return w.underlying(u.X)
	case *ast.IndexListExpr:
		return w.underlying(u.X)
	case *ast.Ident:
		_, decl, _ := w.resolve(u)
		if spec, ok := decl.(*ast.TypeSpec); ok {
			return w.underlying(spec.Type)
		}
	}
	return t
}

func (w *walk) visitName(id *ast.Ident, root ast.Node) error {
	kind, decl, v := w.resolve(id)
	if decl == nil || id.Name == "_" || root.Pos() <= decl.Pos() && decl.End() <= root.End() {
		return nil
	}
	switch kind {
	case ast.Var:
		if !w.listed[v] {
			return fmt.Errorf("the function reads the variable %s from outside, so list it: keep.Value(func() … { … }, %[1]s)", id.Name)
		}
	case ast.Con:
		return w.visit(w.groups[decl])
	case ast.Typ:
		if _, named := decl.(*ast.TypeSpec); !named {
			return errors.New("the function uses the type parameter " + id.Name + ", which cannot be tracked")
		}
		for _, part := range append([]ast.Node{decl}, w.methods[id.Name]...) {
			if err := w.visit(part); err != nil {
				return err
			}
		}
	case ast.Fun:
		return w.visit(decl)
	}
	return nil
}

// visitImport adds the version of the package, if n is a name from one.
func (w *walk) visitImport(n *ast.SelectorExpr) error {
	pkg, ok := n.X.(*ast.Ident)
	if !ok {
		return nil
	}
	if _, decl, _ := w.resolve(pkg); decl != nil {
		return nil
	}
	home := slices.IndexFunc(w.files, func(f *ast.File) bool { return f.FileStart <= n.Pos() && n.Pos() < f.FileEnd })
	for _, spec := range w.files[home].Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // The compiler accepted it.
		name := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		if spec.Name == nil && name != pkg.Name || spec.Name != nil && spec.Name.Name != pkg.Name {
			continue
		}
		for _, pattern := range readers {
			if reads, _ := path.Match(pattern, name+"."+n.Sel.Name); reads {
				return fmt.Errorf("the function calls %s, and a change in what that reads would go unseen: read it outside, and list the result as an input", w.text(n))
			}
		}
		version, err := packageVersion(importPath)
		w.sources = append(w.sources, version)
		return err
	}
	return nil
}
