// The AI SDK against histctl serve. The model recites what the user and the tools have said.
import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [baseURL, apiKey, ...models] = process.argv.slice(2);
const provider = createOpenAI({ baseURL, apiKey });
const tools = { weather: tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `rain in ${city}` }) };
const heard = "The weather?|rain in Oslo";
const question = { role: "user", content: "The weather?" };
const thanks = { role: "user", content: "Thanks" };

for (const model of models) {
  for (const generate of [generateText, streamText]) {
    const ask = async (messages, openai) => {
      const result = await generate({
        model: provider.responses(model), instructions: "Be brief.", messages, tools, stopWhen: stepCountIs(3), providerOptions: { openai },
        onError: ({ error }) => assert.fail(error),
      });
      const steps = await result.steps;
      assert.equal(steps.at(-1).finishReason, "stop");
      return { text: steps.at(-1).text, steps, messages: await result.responseMessages };
    };

    // By default it refers to earlier items by their ids. With store: false it hands their reasoning back.
    for (const options of [{}, { store: false }]) {
      const first = await ask([question], options);
      assert.equal(first.text, heard);
      assert.equal(first.steps[0].reasoningText ?? "", model.startsWith("gemini") ? "" : "Look it up.");
      assert.equal((await ask([question, ...first.messages, thanks], options)).text, `${heard}|Thanks`);
    }

    const conversation = `support-${model}-${generate.name}`;
    assert.equal((await ask([question], { conversation })).text, heard);
    assert.equal((await ask([thanks], { conversation })).text, `${heard}|Thanks`);

    const hi = await ask([{ role: "user", content: "Hi" }], {});
    const previousResponseId = hi.steps[0].providerMetadata.openai.responseId;
    assert.equal((await ask([question], { previousResponseId })).text, `Hi|${heard}`);
  }
}
