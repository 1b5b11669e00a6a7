package judge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
)

// bedrockRequired has "Type.Field" for each member that AWS's SDK requires. Only its comments say so.
var bedrockRequired = sync.OnceValues(func() (map[string]bool, error) {
	dir, err := moduleDir("github.com/aws/aws-sdk-go-v2/service/bedrockruntime")
	if err != nil {
		return nil, err
	}
	required := map[string]bool{}
	for _, name := range []string{"api_op_Converse.go", "types/types.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		var typeName string
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				typeName = node.Name.Name
			case *ast.Field:
				if strings.Contains(node.Doc.Text(), "This member is required.") {
					required[typeName+"."+node.Names[0].Name] = true
				}
			}
		}
	}
	return required, nil
})

// A cannedBody answers every request of a client, which so uses no network.
type cannedBody []byte

func (body cannedBody) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func bedrockClient(body []byte) *bedrockruntime.Client {
	madeUp := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
	})
	return bedrockruntime.New(bedrockruntime.Options{Region: "us-east-1", HTTPClient: cannedBody(body), Credentials: madeUp})
}

func judgeConverse(body []byte) error {
	output, err := bedrockClient(body).Converse(context.Background(), &bedrockruntime.ConverseInput{ModelId: new("m")})
	if err != nil {
		return err
	}
	return judgeBedrockValue(reflect.ValueOf(output))
}

func judgeConverseStream(body []byte) error {
	output, err := bedrockClient(body).ConverseStream(context.Background(), &bedrockruntime.ConverseStreamInput{ModelId: new("m")})
	if err != nil {
		return err
	}
	var errs []error
	stream := output.GetStream()
	for event := range stream.Events() {
		errs = append(errs, judgeBedrockValue(reflect.ValueOf(event)))
	}
	if len(errs) == 0 {
		return errors.New("the stream has no events")
	}
	return errors.Join(append(errs, stream.Err(), stream.Close())...)
}

// judgeBedrockValue checks what the SDK has decoded, at any depth.
func judgeBedrockValue(v reflect.Value) error {
	required, err := bedrockRequired()
	errs := []error{err}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return judgeBedrockValue(v.Elem())
	case reflect.Slice:
		for _, item := range v.Seq2() {
			errs = append(errs, judgeBedrockValue(item))
		}
	case reflect.Struct:
		if v.Type().Name() == "UnknownUnionMember" {
			return fmt.Errorf("none of AWS's types fits %q", v.FieldByName("Tag"))
		}
		for field, value := range v.Fields() {
			if name := v.Type().Name() + "." + field.Name; required[name] && value.IsZero() {
				errs = append(errs, fmt.Errorf("%s is missing", name))
			} else if field.IsExported() {
				errs = append(errs, judgeBedrockValue(value))
			}
		}
	}
	return errors.Join(errs...)
}
