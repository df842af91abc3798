// The build bundles shell code as text.
declare module "*.sh" {
  const text: string;
  export default text;
}

/** In base64. */
declare module "*.jar" {
  const content: string;
  export default content;
}
