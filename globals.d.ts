/** The parts of htmx's API that the scripts use. templates/base.html loads it as a classic script. */
declare const htmx: {
  ajax(method: string, url: string, context?: Element | string | object): Promise<void>;
  defineExtension(name: string, extension: object): void;
  process(element: Element | string): void;
  swap(target: Element | string, content: string, specification: object, options?: object): void;
  trigger(element: Element | string, eventName: string, detail?: unknown): boolean;
};
