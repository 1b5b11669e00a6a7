// Package fingerprint digests Go source, so that a change of code shows and a
// change of layout does not. Where that is in doubt, the digest changes.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/ident"
)

// Of returns "fp-" and a digest of the files, or "" if there are none. Files
// that are not Go count byte for byte. Names count too, as they can hold build
// constraints and decide the order of initialization.
func Of(source fs.FS) (string, error) {
	if source == nil {
		return "", nil
	}
	var all []byte
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		if err == nil && path.Ext(name) == ".go" {
			data, err = normalize(name, data)
		}
		all = ident.AppendSegment(all, name, data)
		return err
	})
	if err != nil || all == nil {
		return "", err
	}
	sum := sha256.Sum256(all)
	return "fp-" + hex.EncodeToString(sum[:12]), nil
}

type declaration struct {
	key    string
	tokens []string
}

// normalize returns a file's declarations, sorted by name.
func normalize(name string, src []byte) ([]byte, error) {
	// gofmt changes a few tokens, as in "if (x)" and 0XFF. Its error is ignored, as the parser gives a better one.
	if formatted, err := format.Source(src); err == nil {
		src = formatted
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	// In a cgo file, comments are code.
	cgo := slices.ContainsFunc(file.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == `"C"` || s.Path.Value == "`C`" })
	l := lexer{allComments: cgo}
	l.Init(files.File(file.Package), src, nil, scanner.ScanComments)
	l.advance()

	declarations := []declaration{{"package", l.upTo(file.Name.End())}}
	for _, decl := range file.Decls {
		tokens := l.upTo(decl.End())
		if d, ok := decl.(*ast.GenDecl); ok && d.Tok == token.IMPORT && !cgo {
			tokens = slices.DeleteFunc(tokens, func(t string) bool { return !isDirective(t) })
			declarations[0].tokens = append(declarations[0].tokens, tokens...)
		} else {
			declarations = append(declarations, declaration{key(decl), append(tokens, typeParamCounts(decl))})
		}
	}
	declarations = append(declarations, declaration{"end", l.upTo(file.FileEnd + 1)})
	for _, spec := range file.Imports {
		declarations = append(declarations, declaration{key: fmt.Sprint("import ", spec.Name, " ", spec.Path.Value)})
	}

	// Stable, so that those with one key, such as init functions, count in their order.
	slices.SortStableFunc(declarations, func(a, b declaration) int { return strings.Compare(a.key, b.key) })
	var out []byte
	for _, d := range declarations {
		out = ident.AppendSegment(out, "declaration", d.key)
		for _, t := range d.tokens {
			out = ident.AppendSegment(out, "token", t)
		}
	}
	return out, nil
}

// key is what a declaration is sorted by.
func key(decl ast.Decl) string {
	switch d := decl.(type) {
	case *ast.FuncDecl:
		if d.Recv.NumFields() > 0 {
			return "func " + types.ExprString(d.Recv.List[0].Type) + "." + d.Name.Name
		}
		return "func " + d.Name.Name
	case *ast.GenDecl:
		// Initializers with effects run in order, so they share a key and keep that order.
		orderMatters := d.Tok == token.VAR && mayHaveEffects(d)
		if len(d.Specs) == 0 || orderMatters {
			return d.Tok.String()
		}
		switch spec := d.Specs[0].(type) {
		case *ast.TypeSpec:
			return "type " + spec.Name.Name
		case *ast.ValueSpec:
			return d.Tok.String() + " " + spec.Names[0].Name
		}
	}
	return ""
}

// mayHaveEffects reports whether the declaration calls a function or receives from a channel.
func mayHaveEffects(d ast.Decl) bool {
	for n := range ast.Preorder(d) {
		if _, ok := n.(*ast.CallExpr); ok {
			return true
		}
		if unary, ok := n.(*ast.UnaryExpr); ok && unary.Op == token.ARROW {
			return true
		}
	}
	return false
}

// typeParamCounts tells the generic "type T[P *C,] int" from the array "type T[P *C] int".
// They differ only in a trailing comma, which the lexer drops.
func typeParamCounts(d ast.Decl) string {
	var b strings.Builder
	for n := range ast.Preorder(d) {
		if spec, ok := n.(*ast.TypeSpec); ok {
			fmt.Fprint(&b, spec.TypeParams.NumFields(), " ")
		}
	}
	return b.String()
}

type lexer struct {
	scanner.Scanner
	allComments bool

	pos token.Pos
	tok token.Token
	lit string
}

func (l *lexer) advance() { l.pos, l.tok, l.lit = l.Scan() }

// upTo returns the tokens and directives before end, less the separators that depend on layout.
func (l *lexer) upTo(end token.Pos) []string {
	var tokens []string
	for ; l.tok != token.EOF && l.pos < end; l.advance() {
		n := len(tokens)
		switch {
		case l.tok == token.COMMENT && !l.allComments && !isDirective(l.lit):
			// An ordinary comment does not count.
		case l.tok == token.SEMICOLON && n == 0:
			// It ends the declaration before this one.
		case l.tok.IsLiteral() || l.tok == token.COMMENT:
			tokens = append(tokens, l.lit)
		case isClosingBracket(l.tok) && endsInSeparator(tokens):
			tokens[n-1] = l.tok.String()
		default:
			tokens = append(tokens, l.tok.String())
		}
	}
	return tokens
}

func isClosingBracket(tok token.Token) bool {
	return tok == token.RPAREN || tok == token.RBRACE || tok == token.RBRACK
}

func endsInSeparator(tokens []string) bool {
	if len(tokens) == 0 {
		return false
	}
	last := tokens[len(tokens)-1]
	return last == ";" || last == ","
}

func isDirective(comment string) bool {
	return slices.ContainsFunc([]string{"//go:", "//line ", "/*line ", "//export ", "//extern "}, func(prefix string) bool {
		return strings.HasPrefix(comment, prefix)
	})
}
