fn main(){ shaderc::Compiler::new().unwrap(); }
