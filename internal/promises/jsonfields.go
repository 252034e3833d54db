package promises

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// ownEncodings says what each type with a MarshalJSON method writes, which its own tests hold it to.
var ownEncodings = map[string]string{
	"joinery.Price":             "decimal string or null",
	"proxy.List":                "array of strings",
	"time.Time":                 "string",
	"unstructured.Unstructured": "Kubernetes object",
}

// jsonFields lists what encoding/json writes for a type, by paths such as ".rules[].remote" and ".zones{}".
type jsonFields struct {
	set    Set
	prefix string
}

func (j jsonFields) value(path string, t types.Type, within []types.Type) error {
	describe := func(kind string) {
		if path != "" {
			j.set.add(j.prefix+path, kind)
		}
	}
	nullable := ""
	if pointee(t) != t {
		t, nullable = pointee(t), " or null"
	}
	name := types.TypeString(types.Unalias(t), (*types.Package).Name)
	switch {
	case ownEncodings[name] != "":
		describe(strings.TrimSuffix(ownEncodings[name], nullable) + nullable)
		return nil
	case hasMethod(t, "MarshalJSON"):
		return fmt.Errorf("%s%s: say in ownEncodings what %s writes", j.prefix, path, name)
	case hasMethod(t, "MarshalText"):
		describe("string" + nullable)
		return nil
	case slices.ContainsFunc(within, func(outer types.Type) bool { return types.Identical(outer, t) }):
		describe("recursive" + nullable)
		return nil
	}
	within = append(slices.Clip(within), t)

	switch t := t.Underlying().(type) {
	case *types.Basic:
		kinds := map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsInteger: "integer", types.IsFloat: "number", types.IsString: "string"}
		describe(kinds[t.Info()&^types.IsUnsigned] + nullable)
	case *types.Struct:
		describe("object" + nullable)
		return j.members(path, t, within)
	case *types.Map:
		describe("object" + nullable)
		return j.value(path+"{}", t.Elem(), within)
	case interface{ Elem() types.Type }:
		if types.Identical(t.(types.Type), types.NewSlice(types.Typ[types.Byte])) { //nolint:forcetypeassert // It came from one.
			describe("base64 string" + nullable)
			return nil
		}
		describe("array" + nullable)
		return j.value(path+"[]", t.Elem(), within)
	default:
		describe("anything")
	}
	return nil
}

func (j jsonFields) members(path string, s *types.Struct, within []types.Type) error {
	var errs []error
	fields := jsonMembers(s, 0, true)
	for _, field := range fields {
		if slices.ContainsFunc(fields, field.yieldsTo) {
			continue
		}
		member, t := path+"."+field.name, field.Type()
		omitted := slices.Contains(field.options, "omitempty") || slices.Contains(field.options, "omitzero")
		if omitted {
			t = pointee(t) // Nil is left out, not written as null.
		}
		if slices.Contains(field.options, "string") {
			t = types.Typ[types.String]
		}
		errs = append(errs, j.value(member, t, within))
		if field.certain && !omitted {
			j.set.add(j.prefix+member, "always")
		}
	}
	return errors.Join(errs...)
}

type jsonMember struct {
	*types.Var
	name    string
	options []string
	depth   int
	tagged  bool
	// certain is false below an embedded pointer.
	certain bool
}

// yieldsTo is encoding/json's rule for two fields of one name.
func (m jsonMember) yieldsTo(other jsonMember) bool {
	return other.Var != m.Var && other.name == m.name && (other.depth < m.depth || other.depth == m.depth && (other.tagged || !m.tagged))
}

func jsonMembers(s *types.Struct, depth int, certain bool) (members []jsonMember) {
	for i := range s.NumFields() {
		field, tag := s.Field(i), reflect.StructTag(s.Tag(i)).Get("json")
		parts := strings.Split(tag, ",")
		switch inner, isStruct := pointee(field.Type()).Underlying().(*types.Struct); {
		case tag == "-":
		case field.Embedded() && isStruct && parts[0] == "":
			members = append(members, jsonMembers(inner, depth+1, certain && pointee(field.Type()) == field.Type())...)
		case field.Exported():
			members = append(members, jsonMember{field, cmp.Or(parts[0], field.Name()), parts[1:], depth, parts[0] != "", certain})
		}
	}
	return members
}

func hasMethod(t types.Type, name string) bool {
	object, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, ok := object.(*types.Func)
	return ok
}
