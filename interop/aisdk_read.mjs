// Reads cases from stdin: {name, messages, stream}. The messages must be valid,
// and the stream, if there is one, must add up to the last of them.
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { ai, plain } from './aisdk.mjs';

async function read(body) {
  const transport = new ai.DefaultChatTransport({ fetch: async () => new Response(body) });
  const stream = await transport.sendMessages({ chatId: 'chat', messages: [], trigger: 'submit-message' });
  let last;
  for await (const message of ai.readUIMessageStream({ stream, terminateOnError: true })) {
    last = message;
  }
  return plain(last);
}

// The reader yields nothing for the start of a step, so it never shows one that is last and empty.
const withoutEmptyEnd = m => ({ ...m, parts: m.parts.slice(0, m.parts.findLastIndex(p => p.type !== 'step-start') + 1) });

const cases = await json(process.stdin);
for (const { name, messages, stream } of cases) {
  try {
    // The validator drops members that it does not know.
    assert.deepEqual(plain(await ai.validateUIMessages({ messages })), messages);
    await ai.convertToModelMessages(messages, { ignoreIncompleteToolCalls: true });
    if (stream) {
      assert.deepEqual(withoutEmptyEnd(await read(stream)), withoutEmptyEnd(messages.at(-1)));
    }
  } catch (error) {
    console.error(`${name}: ${error.message.slice(0, 1000)}`);
    process.exitCode = 1;
  }
}
console.log(`${cases.length} cases`);
