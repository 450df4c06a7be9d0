"""KET (Zhong, Wang and Miao, 2019), and the models that it is compared with."""
