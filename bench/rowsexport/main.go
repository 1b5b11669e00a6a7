// Rowsexport is the baseline of a whole-process export. It reads a file with a JSON
// row for each message into structs, and prints them as one request.
//
//	rowsexport MODEL FILE
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"

	"github.com/histstore/histstore/bench/internal/chat"
)

func main() {
	f, err := os.Open(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	request := chat.Request[chat.Message]{Model: os.Args[1]}
	rows := bufio.NewScanner(f)
	rows.Buffer(make([]byte, 1<<20), 64<<20)
	for rows.Scan() {
		var m chat.Message
		if err := json.Unmarshal(rows.Bytes(), &m); err != nil {
			log.Fatal(err)
		}
		request.Messages = append(request.Messages, m)
	}
	if err := rows.Err(); err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(request); err != nil {
		log.Fatal(err)
	}
}
