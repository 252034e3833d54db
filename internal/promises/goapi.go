package promises

import (
	"fmt"
	"go/types"
	"iter"
	"path"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// goAPI lists the exported names of a module's public packages, as the Go project's own api directory does.
// The tests hold its verdicts to apidiff's, whose own records are binary and hold the paths of the machine that made them.
func goAPI(loaded []*packages.Package) Set {
	a := api{set: Set{}, aliases: map[*types.TypeName]string{}}
	var exported []types.Object
	for _, pkg := range loaded {
		if pkg.Name == "main" || isInternal(pkg.PkgPath) {
			continue
		}
		a.module = pkg.Module.Path
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				exported = append(exported, object)
				if alias, ok := object.Type().(*types.Alias); ok && alias.Obj() == object {
					if target, ok := types.Unalias(alias).(*types.Named); ok && a.isHidden(target.Obj()) && a.aliases[target.Obj()] == "" {
						a.aliases[target.Obj()] = a.name(object)
					}
				}
			}
		}
	}
	for _, object := range exported {
		a.object(object)
	}
	return a.set
}

type api struct {
	set    Set
	module string
	// aliases has the public names of types that are declared out of users' sight.
	aliases map[*types.TypeName]string
}

func (a api) isOurs(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path()+"/", a.module+"/")
}

func (a api) isHidden(name *types.TypeName) bool {
	return a.isOurs(name) && (!name.Exported() || isInternal(name.Pkg().Path()))
}

func (a api) name(object types.Object) string {
	if name, ok := object.(*types.TypeName); ok && a.aliases[name] != "" {
		return a.aliases[name]
	}
	switch pkg := object.Pkg(); {
	case pkg == nil:
		return object.Name()
	case pkg.Path() == a.module:
		return path.Base(a.module) + "." + object.Name()
	default:
		return strings.TrimPrefix(pkg.Path(), a.module+"/") + "." + object.Name()
	}
}

func (a api) object(object types.Object) {
	subject := a.name(object)
	switch object := object.(type) {
	case *types.Const:
		a.set.add(subject, "const "+a.spell(object.Type()), "value="+object.Val().ExactString())
	case *types.Var:
		a.set.add(subject, "var "+a.spell(object.Type()))
	case *types.Func:
		a.set.add(subject, a.spell(object.Type()))
	case *types.TypeName:
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && a.name(named.Obj()) == subject {
			a.declare(named)
		} else {
			a.set.add(subject, "type = "+a.spell(object.Type()))
		}
	}
}

func (a api) declare(named *types.Named) {
	subject := a.name(named.Obj())
	if _, done := a.set[subject]; done {
		return
	}
	a.set.add(subject) // First, because a type can lead back to itself.
	keyword := "type" + a.parameters(named.TypeParams()) + " "
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		a.set.add(subject, keyword+"struct")
		if types.Comparable(named) {
			a.set.add(subject, "comparable")
		}
		a.fields(named, underlying, map[*types.Struct]bool{})
	case *types.Interface:
		if !underlying.IsMethodSet() {
			a.set.add(subject, keyword+a.spell(underlying))
			return
		}
		a.set.add(subject, keyword+"interface")
		if methods := slices.Collect(underlying.Methods()); !slices.ContainsFunc(methods, func(m *types.Func) bool { return !m.Exported() }) {
			a.set.add(subject, "implementable")
			for _, method := range methods {
				a.set.add(subject, needs+"method="+method.Name())
			}
		}
	default:
		a.set.add(subject, keyword+a.spell(underlying))
	}
	a.methods(subject, types.NewPointer(named))
	a.methods(subject, named, "on a value")
}

// fields lists what can be selected from named, of the fields of one struct that it is or embeds.
// What is promoted from another module is that module's to keep.
func (a api) fields(named *types.Named, s *types.Struct, seen map[*types.Struct]bool) {
	if seen[s] {
		return
	}
	seen[s] = true
	for i := range s.NumFields() {
		field := s.Field(i)
		if selected, _, _ := types.LookupFieldOrMethod(named, true, field.Pkg(), field.Name()); selected == field && field.Exported() && a.isOurs(field) {
			subject := a.name(named.Obj()) + "." + field.Name()
			a.set.add(subject, "field "+a.spell(field.Type()))
			if field.Embedded() {
				a.set.add(subject, "embedded")
			}
			if s != named.Underlying() {
				a.set.add(subject, needs+"its embedded struct in a literal")
			}
			if name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); name != "" && name != "-" {
				a.set.add(subject, "json="+name)
			}
		}
		if inner, ok := pointee(field.Type()).Underlying().(*types.Struct); ok && field.Embedded() {
			a.fields(named, inner, seen)
		}
	}
}

func (a api) methods(subject string, receiver types.Type, more ...string) {
	for selection := range types.NewMethodSet(receiver).Methods() {
		if method := selection.Obj(); method.Exported() && (a.isOurs(method) || types.IsInterface(receiver)) {
			a.set.add(subject+"."+method.Name(), append([]string{"method" + strings.TrimPrefix(a.spell(method.Type()), "func")}, more...)...)
		}
	}
}

// spell writes a type without what callers cannot depend on: aliases, and the names of parameters.
func (a api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if a.isHidden(t.Obj()) {
			a.declare(t.Origin())
		}
		if t.TypeArgs().Len() > 0 {
			return a.name(t.Obj()) + "[" + join(t.TypeArgs().Types(), a.spell) + "]"
		}
		return a.name(t.Obj())
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + a.spell(t.Elem())
	case *types.Signature:
		return a.signature(t)
	default:
		return strings.ReplaceAll(types.TypeString(t, nil), "interface{}", "any")
	}
}

func (a api) signature(s *types.Signature) string {
	text := "func" + a.parameters(s.TypeParams()) + "(" + join(s.Params().Variables(), func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + strings.TrimPrefix(a.spell(v.Type()), "[]")
		}
		return a.spell(v.Type())
	}) + ")"
	results := join(s.Results().Variables(), func(v *types.Var) string { return a.spell(v.Type()) })
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(text + " " + results)
}

func (a api) parameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "[" + join(list.TypeParams(), func(p *types.TypeParam) string { return a.spell(p) + " " + a.spell(p.Constraint()) }) + "]"
}

func join[T any](items iter.Seq[T], spell func(T) string) string {
	var words []string
	for item := range items {
		words = append(words, spell(item))
	}
	return strings.Join(words, ", ")
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}
