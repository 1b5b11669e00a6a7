// The package under test. AI_PACKAGE may name the entry point of another version.
export const ai = await import(process.env.AI_PACKAGE ?? 'ai');

// plain drops the members that are undefined, as JSON does.
export const plain = value => JSON.parse(JSON.stringify(value));
