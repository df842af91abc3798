// The build bundles shell code as text.
declare module "*.sh" {
  const text: string;
  export default text;
}
