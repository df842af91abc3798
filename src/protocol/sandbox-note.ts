// What is told of a command that met a limit of the sandbox. The texts have no full stop at their end.

export interface SandboxNote {
  /** For the reply. It says what the model can do next. */
  forModel: string;
  /** For the command's row. Absent if only the model needs to know. */
  forUser?: string;
}

/** Both are told what happened. The advice is for the model alone. */
export function noteOf(happened: string, advice?: string): SandboxNote {
  return { forModel: advice ? `${happened}. ${advice}` : happened, forUser: happened };
}
