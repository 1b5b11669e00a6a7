// OpenAI's Agents SDK against histctl serve. The model recites what the user and the tools have said.
import assert from "node:assert/strict";
import { Agent, OpenAIConversationsSession, run, setDefaultOpenAIClient, setTracingDisabled, tool } from "@openai/agents";
import OpenAI from "openai";
import { z } from "zod";

const [baseURL, apiKey, ...models] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey });
setTracingDisabled(true);
setDefaultOpenAIClient(client);

const weather = tool({ name: "weather", description: "Looks outside.", parameters: z.object({ city: z.string() }), execute: ({ city }) => `rain in ${city}` });
const heard = "The weather?|rain in Oslo";

for (const model of models) {
  for (const stream of [false, true]) {
    const agent = new Agent({ name: "Forecaster", instructions: "Be brief.", model, tools: [weather] });
    const ask = async (input, options, who = agent) => {
      const result = await run(who, input, { stream, ...options });
      if (stream) {
        assert.notEqual((await Array.fromAsync(result.toTextStream())).join(""), "");
        await result.completed;
      }
      return result;
    };

    const conversationId = `support-${model}-${stream}`; // which was never created
    assert.equal((await ask("The weather?", { conversationId })).finalOutput, heard);
    assert.equal((await ask("Thanks", { conversationId })).finalOutput, `${heard}|Thanks`);

    const first = await ask("The weather?");
    assert.equal(first.finalOutput, heard);
    assert.equal((await ask("Thanks", { previousResponseId: first.lastResponseId })).finalOutput, `${heard}|Thanks`);

    for (const store of [true, false]) {
      const who = agent.clone({ modelSettings: { store } });
      const session = new OpenAIConversationsSession({ client });
      assert.equal((await ask("The weather?", { session }, who)).finalOutput, heard);
      assert.equal((await ask("Thanks", { session }, who)).finalOutput, `${heard}|Thanks`);
      assert.equal((await session.popItem()).role, "assistant");
      assert.equal((await session.popItem()).role, "user");
      assert.equal((await ask("Bye", { session }, who)).finalOutput, `${heard}|Bye`);

      const before = (await session.getItems()).length;
      await session.addItems(Array.from({ length: 25 }, (_, i) => ({ type: "message", role: "user", content: `${i}` })));
      assert.equal((await session.getItems()).length, before + 25);
      const id = await session.getSessionId();
      await session.clearSession();
      await assert.rejects(client.conversations.retrieve(id), OpenAI.NotFoundError);
    }
  }
}
