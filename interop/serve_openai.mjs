// npm's openai against histctl serve. The model recites what the user and the tools have said.
import assert from "node:assert/strict";
import OpenAI from "openai";

const [baseURL, apiKey, ...models] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey });
const tools = [{ type: "function", name: "weather", parameters: { type: "object" }, strict: false }];

const plain = (params) => client.responses.create(params);

// The SDK's own accumulator throws if an event names an item or a part that was not announced.
async function streamed(params) {
  let text = "";
  const stream = client.responses.stream(params).on("response.output_text.delta", (e) => (text += e.delta));
  const response = await stream.finalResponse();
  assert.equal(text, response.output_text);
  return response;
}

function resultFor(response) {
  const call = response.output.find((item) => item.type === "function_call");
  assert.deepEqual(JSON.parse(call.arguments), { city: "Oslo" });
  return { type: "function_call_output", call_id: call.call_id, output: "rain" };
}

const question = { role: "user", content: "The weather?" };

for (const model of models) {
  for (const respond of [plain, streamed]) {
    const { id: conversation } = await client.conversations.create({ items: [{ role: "user", content: "Hi" }] });
    let asked = await respond({ model, tools, conversation, input: [question] });
    let told = await respond({ model, tools, conversation, input: [resultFor(asked)] });
    assert.equal(told.output_text, "Hi|The weather?|rain");

    const items = await Array.fromAsync(client.conversations.items.list(conversation, { order: "asc", limit: 2 }));
    assert.deepEqual(items.slice(2, -2).map((item) => item.id), asked.output.map((item) => item.id));
    await client.conversations.items.delete(items[0].id, { conversation_id: conversation });
    told = await respond({ model, conversation, input: "Thanks" });
    assert.equal(told.output_text, "The weather?|rain|Thanks");
    assert.deepEqual((await client.conversations.update(conversation, { metadata: { a: "b" } })).metadata, { a: "b" });
    await client.conversations.delete(conversation);
    await assert.rejects(respond({ model, conversation, input: "Hello?" }), OpenAI.NotFoundError);

    asked = await respond({ model, tools, input: [question] });
    told = await respond({ model, tools, previous_response_id: asked.id, input: [resultFor(asked)] });
    assert.equal((await client.responses.retrieve(told.id)).output_text, "The weather?|rain");
    assert.equal((await client.responses.inputItems.list(told.id, { order: "asc" })).data[0].content[0].text, "The weather?");
    await client.responses.delete(told.id);
    await assert.rejects(client.responses.retrieve(told.id), OpenAI.NotFoundError);

    asked = await respond({ model, tools, store: false, input: [question] });
    told = await respond({ model, tools, store: false, input: [question, ...asked.output, resultFor(asked)] });
    assert.equal(told.output_text, "The weather?|rain");
  }
}

const model = models.at(-1);
await assert.rejects(plain({ model, input: "Hi", background: true }), { status: 400, param: "background" });
await assert.rejects(new OpenAI({ baseURL, apiKey: "wrong" }).conversations.create(), OpenAI.AuthenticationError);

const headers = { "Histstore-Conversation": "recorded" };
const chunks = await client.chat.completions.create({ model, stream: true, messages: [{ role: "user", content: "Hi" }] }, { headers });
await Array.fromAsync(chunks);
assert.equal((await plain({ model: models[0], conversation: "recorded", input: "Again" })).output_text, "Hi|Again");
