declare module 'xmlrpc/lib/serializer.js' {
  const serializer: { serializeMethodCall: (method: string, params: unknown[]) => string };
  export default serializer;
}

declare module 'xmlrpc/lib/customtype.js' {
  export default class CustomType {
    constructor(raw: string);
    tagName: string;
  }
}
