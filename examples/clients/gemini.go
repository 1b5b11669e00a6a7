package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"google.golang.org/genai"

	"github.com/histstore/histstore/history"
)

// sendGemini takes more lines, as Google's SDK has no call for raw bodies.
// One hook puts the request in, and a transport takes the answer out.
func sendGemini(ctx context.Context, req *history.Request, stream bool) (io.ReadCloser, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(req.Body, &fields); err != nil {
		return nil, err
	}
	body := map[string]any{}
	for name, raw := range fields {
		body[name] = raw // still raw, so that no number is rounded
	}
	config := &genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{
		APIVersion:            "v1beta",
		ExtrasRequestProvider: func(map[string]any) map[string]any { return body },
	}}

	var answer catcher
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, HTTPClient: &http.Client{Transport: &answer}})
	if err != nil {
		return nil, err
	}
	if stream {
		for _, err = range client.Models.GenerateContentStream(ctx, req.Model, nil, config) {
			break // The SDK is given an empty stream, so it can only yield an error.
		}
	} else {
		_, err = client.Models.GenerateContent(ctx, req.Model, nil, config)
	}
	return answer.body, err
}

// A catcher keeps a good answer's body, unread, and gives the SDK an empty one.
type catcher struct{ body io.ReadCloser }

func (c *catcher) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && resp.StatusCode == http.StatusOK {
		c.body = resp.Body
		resp.Body = http.NoBody
	}
	return resp, err
}
